"""The way to the browser and back: shared values, requests, frames, and the code that draws them."""
