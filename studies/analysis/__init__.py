"""From a study's saved journals to tables, statistics, a report and a BIDS data set."""
