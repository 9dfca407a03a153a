"""The guide: a head as a surface, and where an edit moves it."""
