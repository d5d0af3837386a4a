"""Stand-ins for kops, Terraform, a cloud and what runs on its hosts. See docs/kops-lab.md."""
