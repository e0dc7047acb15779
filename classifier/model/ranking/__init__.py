"""From a dense vector to ranked and assigned topics. Serving imports this, so: no scipy."""
