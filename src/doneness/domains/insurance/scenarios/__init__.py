"""The insurance scenarios, by the part of the policy that they try."""
