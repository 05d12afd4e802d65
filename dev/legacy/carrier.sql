-- An installation that shares no name with the expected schema. Its numbers have fractions, its
-- statuses are text, a ping's time is an instant, and it has no ug_fcc and no models.
-- The campaign's windows begin at 01:30, and 2023-11-05 had that time twice in Chicago.

CREATE TABLE campaigns (campaign_no BIGINT PRIMARY KEY, title VARCHAR(100), domain_id BIGINT);
CREATE TABLE schedules (id BIGINT PRIMARY KEY, campaign_no BIGINT, cron VARCHAR(100));
CREATE TABLE devices (id BIGINT PRIMARY KEY, serial_number CHAR(12), model_id BIGINT);

CREATE TABLE speed_tests (
  id BIGINT PRIMARY KEY, campaign_no BIGINT, serial_number CHAR(12), direction VARCHAR(10), started DATETIME(3), finished DATETIME(3),
  kbps DECIMAL(12, 3), bytes BIGINT, tier VARCHAR(20), host VARCHAR(50), outcome VARCHAR(20)
);

CREATE TABLE ping_results (
  result_no BIGINT PRIMARY KEY, campaign_no BIGINT, serial_number CHAR(12), tested_at INSTANT, rtt_ms DOUBLE PRECISION,
  sent BIGINT, received BIGINT, host VARCHAR(50), outcome VARCHAR(20)
);

INSERT INTO campaigns VALUES (7, 'Autumn', 3);
INSERT INTO schedules VALUES (1, 7, '0 30 1 * * ?');
INSERT INTO devices VALUES (40, 'SN-1', NULL);

INSERT INTO speed_tests VALUES (1, 7, 'SN-1', 'download', TIMESTAMP '2023-11-04 20:00:00', TIMESTAMP '2023-11-04 20:00:10', 7999.9, 9999875, '9.765/0.976', 'h', 'Complete');
INSERT INTO speed_tests VALUES (2, 7, 'SN-1', 'Upload', TIMESTAMP '2023-11-04 20:01:00', NULL, 800, NULL, '9.765/0.976', 'h', 'Error_Timeout');

INSERT INTO ping_results VALUES (1, 7, 'SN-1', TIMESTAMP '2023-11-05 06:15:00 UTC', 100, 10, 10, 'h', 'Complete');
INSERT INTO ping_results VALUES (2, 7, 'SN-1', TIMESTAMP '2023-11-05 06:45:00 UTC', 100.4, 10, 10, 'h', 'Complete');
INSERT INTO ping_results VALUES (3, 7, 'SN-1', TIMESTAMP '2023-11-05 07:15:00 UTC', 99.999, 10, 9, 'h', 'Complete');
INSERT INTO ping_results VALUES (4, 7, 'SN-1', TIMESTAMP '2023-11-05 07:30:00 UTC', NULL, 10, 0, 'h', 'Error_Timeout');
