# A daily `fccimport run` on Kubernetes. To install:
#   1. Copy the release's .oci.tar to your registry, and set the image below.
#   2. kubectl create secret generic fccimport --from-file=source-password --from-file=control-password --from-file=clickhouse-password
#   3. Edit the ConfigMap and the volume's size, then: kubectl apply -f cronjob.yaml
# To import now: kubectl create job --from=cronjob/fccimport fccimport-now
apiVersion: v1
kind: ConfigMap
metadata:
  name: fccimport
data:
  FCC_SOURCE_URL: mysql://USER@HOST:3306/SCHEMA
  FCC_CONTROL_URL: mysql://USER@HOST:3306/SCHEMA
  FCC_CLICKHOUSE_URL: clickhouse://USER@HOST:9000/DATABASE
  # Required: the IANA zone of the source's clock, such as America/Chicago.
  FCC_SOURCE_TIMEZONE: ""
  FCC_SOURCE_PASSWORD_FILE: /etc/fccimport/source-password
  FCC_CONTROL_PASSWORD_FILE: /etc/fccimport/control-password
  FCC_CLICKHOUSE_PASSWORD_FILE: /etc/fccimport/clickhouse-password
  # For a views file, add views.sql to the secret and set FCC_SOURCE_VIEWS_FILE: /etc/fccimport/views.sql
  FCC_SPOOL_DIR: /var/lib/fccimport/spool
  FCC_ARCHIVE_DIR: /var/lib/fccimport/archive
  FCC_LOG_FORMAT: json
---
# The spool must outlive the pod, so that the next job resumes an interrupted read. The archive is evidence:
# use a storage class that retains its volumes, and back it up.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: fccimport
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 100Gi
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: fccimport
spec:
  # Choose an hour at which the source is quiet.
  schedule: "30 3 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # fccimport retries outages itself, and exit code 1 needs an operator.
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          # Time to finish the current batch and release the claim.
          terminationGracePeriodSeconds: 90
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            fsGroup: 65532
            # Otherwise each start would make the private spool group-writable.
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: fccimport
              image: REGISTRY/fccimport:VERSION
              args: [run]
              envFrom:
                - configMapRef:
                    name: fccimport
              resources:
                requests: { cpu: "1", memory: 512Mi }
                limits: { memory: 1Gi }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - { name: data, mountPath: /var/lib/fccimport/spool, subPath: spool }
                - { name: data, mountPath: /var/lib/fccimport/archive, subPath: archive }
                - { name: secrets, mountPath: /etc/fccimport, readOnly: true }
          volumes:
            - name: data
              persistentVolumeClaim:
                claimName: fccimport
            - name: secrets
              secret:
                secretName: fccimport
                defaultMode: 0440
