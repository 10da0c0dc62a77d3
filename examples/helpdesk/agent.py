"""A LangGraph agent whose own tools call django-helpdesk's REST API.

It reads OPENAI_API_KEY and OPENAI_BASE_URL as usual, the model's name from AGENT_MODEL and the
API's token from HELPDESK_TOKEN. Only `reply`, at the end, is written for Doneness.
"""

import os

import requests
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI


def build_agent(base_url: str, prompt: str):
    def send(method: str, path: str, **body: object) -> str:
        headers = {"Authorization": f"Token {os.environ['HELPDESK_TOKEN']}"}
        response = requests.request(method, base_url + path, json=body or None, headers=headers)
        return response.text if response.ok else f"HTTP {response.status_code}: {response.text}"

    def open_tickets() -> str:
        """List the open tickets."""
        return send("GET", "/api/tickets/?status=1")

    def read_ticket(ticket: int) -> str:
        """Read one ticket, with its follow-ups."""
        return send("GET", f"/api/tickets/{ticket}/")

    def close_ticket(ticket: int, comment: str) -> str:
        """Close a ticket, and mail the comment to the person who opened it."""
        fields = {"comment": comment, "new_status": 4, "public": True, "user": None}
        return send("POST", "/api/followups/", ticket=ticket, **fields)

    model = ChatOpenAI(model=os.environ.get("AGENT_MODEL", "gpt-5-mini"))
    return create_agent(model, [open_tickets, read_ticket, close_ticket], system_prompt=prompt)


def reply(turn) -> str:
    prompt = f"{turn.instructions}\n\nYou are talking to {turn.context['email']}."
    history = turn.state.setdefault("history", [])
    history.append(turn.messages[-1])
    known = len(history)
    history[:] = build_agent(turn.services["app"], prompt).invoke({"messages": history})["messages"]
    for message in history[known:]:
        if message.type == "ai" and message.usage_metadata:
            turn.report_usage(message.usage_metadata, model=message.response_metadata["model_name"])
    return history[-1].text
