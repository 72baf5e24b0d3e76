"""Which files each table and figure is made from."""
