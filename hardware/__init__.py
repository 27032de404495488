"""Device drivers and their emulators."""
