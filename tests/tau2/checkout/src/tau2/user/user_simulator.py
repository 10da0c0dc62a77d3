SYSTEM_PROMPT = "{global_user_sim_guidelines_with_persona}You are: {instructions}"
