"""The web server behind `sdof-dashboard`: who may connect, and its processes' start and end."""
