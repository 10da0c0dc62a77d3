from lending.store import Book, Loan, Slip


class Lend:
    def run(self, db, book_id, fee=0, remark=""):
        if book_id not in [book.id for book in db.get_all(Book)]:
            raise ValueError(f"no book {book_id}")
        loan = Loan(id=f"L-{len(db.get_all(Loan)) + 1}", book_id=book_id, fee=fee, remark=remark)
        db.update(loan)
        db.update(Book(id=book_id, status="lent"))
        return {"id": loan.id}


class PrintSlip:
    def run(self, db, loan_ids):
        db.update(Slip(id=f"S-{len(db.get_all(Slip)) + 1}", loan_ids=loan_ids))
        return {}


class Scribble:
    def run(self, db):
        """Edits a row in place and then fails, as a careless tool might."""
        db.get_all(Book)[1].status = "defaced"
        raise ValueError("the pen ran dry")
