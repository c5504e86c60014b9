"""The command line: one thin command per public function."""
