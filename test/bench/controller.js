// A controller with 1,000 resources: 250 clusters of three Hosts. They are one real cluster under 250 names.
