"""From labelled documents to a model. Serving imports none of it."""
