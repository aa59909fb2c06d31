"""Follow boxes through the frames of a video, by their look. It knows nothing of what is in them."""
