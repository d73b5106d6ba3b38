"""What is written for later or for others: a map's file, a pickle, code, and an AnnData's fields."""
