"""From a video to the motion of what oscillates in it. `track.py` shows the steps."""
