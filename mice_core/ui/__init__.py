"""The parts that pages share. Only this package and the launcher import Streamlit."""
