def end_ride(db, ride_id: int, amount: str, note: str):
    """End a ride and charge for it."""
    db.execute("UPDATE rides SET status = 'ended', updated_at = 'now' WHERE id = ?", (ride_id,))
    db.execute("INSERT INTO charges VALUES (NULL, ?, ?, ?)", (ride_id, amount, note))
    return "ended"
