"""The HTML page. It takes plain arrays and text, and knows nothing of sensors."""
