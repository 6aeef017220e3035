//! Finds errors in PHP and Python without running them.
