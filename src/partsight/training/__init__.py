"""Networks, losses, the training loop and export. Needs the extra `train`; nothing else imports torch."""
