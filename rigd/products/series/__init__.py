"""Read gauge and radar files as their instruments and owners write them."""
