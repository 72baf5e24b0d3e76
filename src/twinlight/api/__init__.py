"""The public functions, and what the app asks of them."""
