"""The session store, on SQLAlchemy Core."""
