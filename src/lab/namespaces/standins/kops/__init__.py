"""A stand-in for the kops command line, from 1.11.1 to 1.36.2, over the lab's simulated cloud.

STANDIN_LAB names the lab and STANDIN_KOPS_VERSION the release to play. Where real kops can do
something that the stand-in cannot, the stand-in fails and says so: it never pretends.
"""
