"""What every lab shares, and no lab's maths."""
