"""Running a study: its design, schedule, folder, journal and screens."""
