"""What an editor needs: faults in every branch, and what the name under the cursor means."""
