-- What version 0.1.0 left: passes 1 and 2 are complete, and it was killed in passes 3 and 4, each with
-- its second batch pending. Never edit this file: every later version must open it.

INSERT INTO fcc_test (id, name, source, state, domain_id, legacy_ug_id, legacy_result_kind, legacy_window_seconds, duration_seconds, download_url, upload_url, ping_host, download_connections, upload_connections, upload_file_size, reactivation) VALUES
(1,'Study area 361002','LEGACY','ARCHIVED',12,102,'SPEED',63000,15,NULL,NULL,NULL,NULL,NULL,NULL,NULL),
(2,'Study area 361001','LEGACY','ARCHIVED',7,101,'SPEED',64800,10,NULL,NULL,NULL,NULL,NULL,NULL,NULL),
(4,'Study area 361002','LEGACY','ARCHIVED',12,102,'LATENCY',63000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL),
(5,'Study area 361001','LEGACY','ARCHIVED',7,101,'LATENCY',64800,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);

INSERT INTO fcc_activation (id, test_id, domain_id, source, state, command_seq, legacy_window_start, window_start_at, window_end_at, started_at, finished_at, device_count) VALUES
(1,1,12,'LEGACY','FINISHED',0,'2021-11-04 17:30:00','2021-11-04 22:30:00.000','2021-11-05 22:30:00.000','2021-11-04 23:46:58.379','2021-11-05 04:27:44.743',4),
(2,2,7,'LEGACY','FINISHED',0,'2021-11-04 18:00:00','2021-11-04 23:00:00.000','2021-11-05 23:00:00.000','2021-11-04 23:56:49.897','2021-11-05 04:08:57.144',4),
(4,2,7,'LEGACY','FINISHED',0,'2021-11-05 18:00:00','2021-11-05 23:00:00.000','2021-11-06 23:00:00.000','2021-11-05 23:01:21.776','2021-11-06 04:38:54.848',4),
(5,1,12,'LEGACY','FINISHED',0,'2021-11-05 17:30:00','2021-11-05 22:30:00.000','2021-11-06 22:30:00.000','2021-11-05 23:06:04.094','2021-11-06 03:12:23.989',4),
(7,1,12,'LEGACY','FINISHED',0,'2021-11-06 17:30:00','2021-11-06 22:30:00.000','2021-11-07 23:30:00.000',NULL,NULL,NULL),
(8,2,7,'LEGACY','FINISHED',0,'2021-11-06 18:00:00','2021-11-06 23:00:00.000','2021-11-08 00:00:00.000',NULL,NULL,NULL),
(10,4,12,'LEGACY','FINISHED',0,'2021-11-04 17:30:00','2021-11-04 22:30:00.000','2021-11-05 22:30:00.000','2021-11-04 22:48:32.304','2021-11-05 04:00:34.632',4),
(11,5,7,'LEGACY','FINISHED',0,'2021-11-04 18:00:00','2021-11-04 23:00:00.000','2021-11-05 23:00:00.000','2021-11-04 23:36:34.455','2021-11-05 04:57:07.440',4),
(13,4,12,'LEGACY','FINISHED',0,'2021-11-05 17:30:00','2021-11-05 22:30:00.000','2021-11-06 22:30:00.000','2021-11-05 22:49:57.349','2021-11-06 04:26:48.983',4),
(14,5,7,'LEGACY','FINISHED',0,'2021-11-05 18:00:00','2021-11-05 23:00:00.000','2021-11-06 23:00:00.000','2021-11-05 23:54:17.756','2021-11-06 04:43:35.908',4),
(16,4,12,'LEGACY','FINISHED',0,'2021-11-06 17:30:00','2021-11-06 22:30:00.000','2021-11-07 23:30:00.000',NULL,NULL,NULL),
(17,5,7,'LEGACY','FINISHED',0,'2021-11-06 18:00:00','2021-11-06 23:00:00.000','2021-11-08 00:00:00.000',NULL,NULL,NULL),
(19,1,12,'LEGACY','FINISHED',0,'2021-11-07 17:30:00','2021-11-07 23:30:00.000','2021-11-08 23:30:00.000',NULL,NULL,NULL),
(20,2,7,'LEGACY','FINISHED',0,'2021-11-07 18:00:00','2021-11-08 00:00:00.000','2021-11-09 00:00:00.000',NULL,NULL,NULL),
(22,1,12,'LEGACY','FINISHED',0,'2021-11-08 17:30:00','2021-11-08 23:30:00.000','2021-11-09 23:30:00.000',NULL,NULL,NULL),
(23,2,7,'LEGACY','FINISHED',0,'2021-11-08 18:00:00','2021-11-09 00:00:00.000','2021-11-10 00:00:00.000',NULL,NULL,NULL),
(25,4,12,'LEGACY','FINISHED',0,'2021-11-07 17:30:00','2021-11-07 23:30:00.000','2021-11-08 23:30:00.000',NULL,NULL,NULL),
(26,5,7,'LEGACY','FINISHED',0,'2021-11-07 18:00:00','2021-11-08 00:00:00.000','2021-11-09 00:00:00.000',NULL,NULL,NULL),
(28,4,12,'LEGACY','FINISHED',0,'2021-11-08 17:30:00','2021-11-08 23:30:00.000','2021-11-09 23:30:00.000',NULL,NULL,NULL),
(29,5,7,'LEGACY','FINISHED',0,'2021-11-08 18:00:00','2021-11-09 00:00:00.000','2021-11-10 00:00:00.000',NULL,NULL,NULL);

INSERT INTO fcc_test_device (test_id, cpe_id, serial, manufacturer, model) VALUES
(1,5003,'FT00DAA66D13','Nörden','FG-220'),
(1,5005,'FT0078DDE6C4','Acme','HomeHub 5'),
(1,5006,'FT0017156075','Acme','HomeHub 5'),
(2,5002,'FT003C6EF362','Acme','HomeHub 6E'),
(2,5003,'FT00DAA66D13','Nörden','FG-220'),
(2,5005,'FT0078DDE6C4','Acme','HomeHub 5'),
(4,5003,'FT00DAA66D13','Nörden','FG-220'),
(4,5005,'FT0078DDE6C4','Acme','HomeHub 5'),
(4,5006,'FT0017156075','Acme','HomeHub 5'),
(5,5002,'FT003C6EF362','Acme','HomeHub 6E'),
(5,5003,'FT00DAA66D13','Nörden','FG-220'),
(5,5005,'FT0078DDE6C4','Acme','HomeHub 5');

REPLACE INTO fcc_legacy_import (kind, state, claim, revision, heartbeat_at, stop_requested, recorded_zone, watermark_day, watermark_result_id, stored_rows, phase, batches, cursor_second, cursor_result_id, pending_result_id, pending_end_second, pending_end_id, pending_rows, pending_deadline_at, row_estimate, rows_per_second, own_rows_lost, pass_id, backfill, source_zone, from_day, cutoff_day, ceiling_id, started_at, finished_at, attempts, rows_imported, rows_skipped, rows_late_skipped, tier_parse_failed, bytes_overflow_count, devices_unresolved, rows_lost, warning_list, last_error, tool_version, sql_hash) VALUES
('LATENCY','RUNNING','PXBLLYOVW3DRUNUW5ATE5YOP4U',23,'2027-01-04 18:40:09.735',0,'America/Chicago','2021-11-07 00:00:00',48,48,'COPYING',1,'2021-11-07 20:57:41',58,59,'2021-11-08 18:47:48',68,10,'2027-01-04 18:40:11',48,597,0,4,0,'America/Chicago','2021-11-07 00:00:00','2027-01-03 00:00:00',96,'2027-01-04 18:40:09.684',NULL,1,10,0,0,0,0,0,0,NULL,NULL,'(devel)','93b02e28bb8f22f44006700ea6f3ca87446a57ee5bc10027c891ea59ee387723'),
('SPEED','RUNNING','5BOZ2GE5ADWU7MNJJXB754GBM6',23,'2027-01-04 18:40:08.459',0,'America/Chicago','2021-11-07 00:00:00',48,48,'COPYING',1,'2021-11-07 21:28:28',58,59,'2021-11-08 19:30:41',68,10,'2027-01-04 18:40:10',48,616,0,3,0,'America/Chicago','2021-11-07 00:00:00','2027-01-03 00:00:00',96,'2027-01-04 18:40:08.414',NULL,1,10,0,0,1,1,0,0,NULL,NULL,'(devel)','93b02e28bb8f22f44006700ea6f3ca87446a57ee5bc10027c891ea59ee387723');

INSERT INTO fcc_legacy_pass (pass_id, kind, state, backfill, source_zone, from_day, cutoff_day, ceiling_id, started_at, finished_at, attempts, rows_imported, rows_skipped, rows_late_skipped, tier_parse_failed, bytes_overflow_count, devices_unresolved, rows_lost, warning_list, last_error, tool_version, sql_hash) VALUES
(1,'SPEED','COMPLETED',0,'America/Chicago',NULL,'2021-11-07 00:00:00',48,'2027-01-04 18:40:08.022','2027-01-04 18:40:08.137',1,48,0,0,1,5,2,0,NULL,NULL,'(devel)','93b02e28bb8f22f44006700ea6f3ca87446a57ee5bc10027c891ea59ee387723'),
(2,'LATENCY','COMPLETED',0,'America/Chicago',NULL,'2021-11-07 00:00:00',48,'2027-01-04 18:40:08.022','2027-01-04 18:40:08.230',1,48,0,0,0,0,2,0,NULL,NULL,'(devel)','93b02e28bb8f22f44006700ea6f3ca87446a57ee5bc10027c891ea59ee387723'),
(3,'SPEED','RUNNING',0,'America/Chicago','2021-11-07 00:00:00','2027-01-03 00:00:00',NULL,'2027-01-04 18:40:08.414',NULL,1,0,0,0,0,0,0,0,NULL,NULL,'(devel)','93b02e28bb8f22f44006700ea6f3ca87446a57ee5bc10027c891ea59ee387723'),
(4,'LATENCY','RUNNING',0,'America/Chicago','2021-11-07 00:00:00','2027-01-03 00:00:00',NULL,'2027-01-04 18:40:09.684',NULL,1,0,0,0,0,0,0,0,NULL,NULL,'(devel)','93b02e28bb8f22f44006700ea6f3ca87446a57ee5bc10027c891ea59ee387723');
