"""What runs around the front ends: start-up, worker processes and `doctor`."""
