# Lines that healthy systems log as warnings or errors, and stack frames. They are never shown among
# the most telling lines, unless their logger calls them fatal.
schema: 1
harmless:
  # etcd at start
  - Running http and grpc server on single port
  - msg Running args
  - starting an etcd server
  - simple token is not cryptographically signed
  - The recommended permission is
  - found invalid file * data dir
  - ignoring client auto TLS
  - it isn't recommended to use default name
  - is deprecated
  - has been deprecated
  - Deprecated --logger
  - unrecognized environment variable
  - Failed to detect schema version * missing term information
  # etcd while a member restarts
  - failed to find member * in cluster
  - failed to find remote peer in cluster
  - failed to find local node
  - became inactive
  - cannot get the version of member
  - failed to get version
  - lost the TCP streaming connection
  - lost TCP streaming connection
  - closed an existing TCP streaming connection
  - closed TCP streaming connection
  - failed to dial * on stream
  - failed to read * on stream
  - failed to write * on stream
  - could not connect <nil>
  - use of closed network connection
  - rejected connection * error EOF
  - rejected connection * connection reset by peer
  - failed to process raft message * stopped
  - failed to process raft message * context canceled
  - failed to write status * transport is closing
  - stopped publish because server is stopped
  - is not up-to-date
  - has a higher version
  - leader found higher-versioned member
  - Validation on configuration change failed
  # etcd under load
  - took too long * to execute
  - apply request took too long
  - server is likely overloaded
  # etcd-manager during a change that goes well
  - error reconfiguring etcd peer * not supported
  - cannot upgrade/downgrade cluster when not all members are healthy
  - health-check unable to reach member
  - peer * was not part of cluster
  - unable to find node for member * using default clientURLs
  - unable to reach member for ListMembers
  - error renaming directory * data-trashcan * file exists
  # Kubernetes and kops in passing
  - Image garbage collection failed once
  - Unable to remove old endpoints from kubernetes service
  - cloudonly flag is set
  # Hints that come with any failure, and stack frames
  - you can make a check non-fatal
  - To see the stack trace of this error
  - Logger).Panic
  - Logger).Fatal
  - runtime/panic.go
  - panic(0x
