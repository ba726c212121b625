"""Users' tables: reading them, fitting them and forecasting from them."""
