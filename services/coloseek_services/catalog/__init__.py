"""What is stored and what is due: tables, transactions, and `plan`.

Functions take an open transaction, `db`. Those that change a collection expect it to be locked first.
"""
