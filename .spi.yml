version: 1
builder:
  configs:
    - documentation_targets: [NotifyCore, TypedObservers, PriorityTasks, PubSub]
