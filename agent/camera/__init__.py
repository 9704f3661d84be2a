"""Getting a frame: microscopes, replays and lamps. Only the sources import OpenCV."""
