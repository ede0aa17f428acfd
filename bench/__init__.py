"""Times Pactline beside bare loaders and peer tools. Run it with `./dev bench`."""
