"""The one judge that joins model and policy. Every verdict comes from `deciding.decide`."""
