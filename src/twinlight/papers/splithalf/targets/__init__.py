"""Each table and figure, declared beside its maker. Every run imports these, so lazily."""
