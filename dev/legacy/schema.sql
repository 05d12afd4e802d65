-- A legacy database as an installation might have it: 32-bit numbers, the schema's own
-- collation, and no index but the primary keys.

CREATE TABLE update_group (id INT PRIMARY KEY, name VARCHAR(255), location_id INT NOT NULL DEFAULT 0);
CREATE TABLE ug_task (id INT PRIMARY KEY, ug_id INT NOT NULL, task_type INT NOT NULL);
CREATE TABLE ug_fcc (id INT PRIMARY KEY, ug_task_id INT NOT NULL, duration INT);
CREATE TABLE ug_reactivate (id INT PRIMARY KEY, ug_id INT NOT NULL, expression VARCHAR(255));
CREATE TABLE product_class_group (id INT PRIMARY KEY, manufacturer_name VARCHAR(255), product_class VARCHAR(255));
CREATE TABLE product_class (id INT PRIMARY KEY, group_id INT);
CREATE TABLE cpe (id INT PRIMARY KEY, serial VARCHAR(64) NOT NULL, product_class_id INT);

CREATE TABLE ug_fcc_speed_result (
  id BIGINT AUTO_INCREMENT PRIMARY KEY, ug_id INT NOT NULL, serial VARCHAR(64) NOT NULL, type INT,
  start_date DATETIME(3) NOT NULL, end_date DATETIME(3), speed INT, bytes INT, tier VARCHAR(64),
  target VARCHAR(255), status INT
);

CREATE TABLE ug_fcc_latency_result (
  id BIGINT AUTO_INCREMENT PRIMARY KEY, ug_id INT NOT NULL, serial VARCHAR(64) NOT NULL,
  start_date DATETIME(3) NOT NULL, latency INT, packets_sent INT, packets_received INT, tier INT,
  target VARCHAR(255), status INT
);
