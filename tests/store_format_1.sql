BEGIN TRANSACTION;
CREATE TABLE answers (project INTEGER, task INTEGER, place INTEGER, round INTEGER, strategy TEXT,
        PRIMARY KEY (project, task));
INSERT INTO "answers" VALUES(1,1,1,1,'auto');
CREATE TABLE audits (project INTEGER, task INTEGER, taught INTEGER, PRIMARY KEY (project, task));
INSERT INTO "audits" VALUES(1,2,0);
CREATE TABLE facts (project INTEGER, name TEXT, value TEXT, PRIMARY KEY (project, name));
INSERT INTO "facts" VALUES(1,'leaving','null');
INSERT INTO "facts" VALUES(1,'settings','{"subject": "person", "time": "date", "rest_days": 5}');
INSERT INTO "facts" VALUES(1,'refused','null');
INSERT INTO "facts" VALUES(1,'connected_at','0');
INSERT INTO "facts" VALUES(1,'original','{"sampling": "Sequential sampling", "model_version": ""}');
CREATE TABLE holds (project INTEGER, task INTEGER, overlap INTEGER, PRIMARY KEY (project, task));
INSERT INTO "holds" VALUES(1,3,1);
CREATE TABLE installation (name TEXT NOT NULL, secret TEXT NOT NULL);
INSERT INTO "installation" VALUES('000000','not a secret');
CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, project INTEGER, kind TEXT, arguments TEXT, at REAL,
        outcome TEXT);
CREATE TABLE offers (project INTEGER, task INTEGER, key TEXT, round INTEGER, strategy TEXT, at REAL, why TEXT,
        PRIMARY KEY (project, task));
INSERT INTO "offers" VALUES(1,2,'b',2,'auto',0.0,'{"text": "", "reason": "It was drawn at random.", "like": []}');
CREATE TABLE projects (id INTEGER PRIMARY KEY, wanted INTEGER DEFAULT 1, served INTEGER DEFAULT 0);
INSERT INTO "projects" VALUES(1,2,0);
CREATE TABLE questions (project INTEGER, task INTEGER, subject TEXT, day INTEGER, open INTEGER, origin TEXT,
        PRIMARY KEY (project, task));
INSERT INTO "questions" VALUES(1,1,'s1',19783,0,'planned');
CREATE TABLE rounds (project INTEGER, labels INTEGER, round INTEGER, at REAL, strategy TEXT, confidence REAL,
        audits INTEGER, accuracy REAL, low REAL, high REAL, PRIMARY KEY (project, labels));
INSERT INTO "rounds" VALUES(1,1,2,0.0,'auto',0.5,0,0.5,0.0,1.0);
CREATE TABLE uploads (project INTEGER PRIMARY KEY, name TEXT, digest TEXT, content BLOB);
INSERT INTO "uploads" VALUES(1,'links.csv','0',X'736F757263652C7461726765740A612C620A');
CREATE INDEX offers_by_key ON offers (project, key);
DELETE FROM "sqlite_sequence";
COMMIT;
PRAGMA user_version = 1;
