"""Users' own tables: reading, fitting and forecasting."""
