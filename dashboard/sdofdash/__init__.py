"""The Panel dashboard. It draws what `sdofcore` computes and holds no mathematics of its own."""
