"""The milter, for Postfix and Sendmail."""
