"""A replay, its model and its sensor, put into the words and plain arrays that a page shows."""
