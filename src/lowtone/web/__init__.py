"""`lowtone serve`: a local page and a JSON API around one loaded model. Needs the `web` extra."""
