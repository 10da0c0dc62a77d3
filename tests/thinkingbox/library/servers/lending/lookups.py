import uuid
from datetime import date

import typesense
from lending.store import Book

index = {}


def index_sources(sources):
    index.update(client=typesense.Client({"api_key": "default"}), name=uuid.uuid4().hex)
    index["client"].collections.create({"name": index["name"]})
    for source in sources:
        document = {"source": source["name"], "text": source["snippets"][0]}
        index["client"].collections[index["name"]].documents.create(document)


class SearchPolicy:
    def run(self, db, query):
        searches = {"searches": [{"q": query, "query_by": "embedding,text"}]}
        reply = index["client"].multi_search.perform(searches, {"collection": index["name"]})
        hits = [hit for group in reply["results"][0]["grouped_hits"] for hit in group["hits"]]
        hits.sort(key=lambda hit: hit["vector_distance"])
        return [hit["document"]["source"] for hit in hits]


class CheckOffer:
    def run(self, db):
        today = date.today().isoformat()
        return {"today": today, "valid": today <= db.get_all(Book)[0].offer_ends}
