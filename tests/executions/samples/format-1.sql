-- {"agentUrl": "http://127.0.0.1:34749/", "callbackUrl": "http://127.0.0.1:43209/hook", "ids": {"done": "06637fae7447d650016da4ffce2a419d", "callingBack": "06637fae81105c47aae69116ad199c41", "halfway": "06637fae86780422a9c54ac180e13ba5", "following": "06637fae888a48ad2383d3e4b1465bd9", "sending": "06637fae8993f45ece26be021a7b9c59", "queued": "06637fae8ae6d46adcf4c39e3b4e3bc9"}}
BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('ad4ed1fd-1153-47d9-bbfe-1a7c66b314e7','1',1798249898000,1798249898000,'a2a-connector');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE executions (
	id TEXT NOT NULL, 
	key_digest TEXT, 
	request_digest TEXT, 
	node TEXT NOT NULL, 
	status TEXT NOT NULL, 
	cancel_requested BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, 
	finished_at DOUBLE, 
	callback_status TEXT, 
	callback_attempts INTEGER NOT NULL, 
	callback_due_at DOUBLE, 
	callback_error TEXT, 
	callback TEXT, 
	request TEXT, 
	result TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (key_digest)
);
INSERT INTO "executions" VALUES('06637fae7447d650016da4ffce2a419d','4fc55c9ccdcb8cb2ab588f73da4c9c7d89c6f14fe915971ccbc056bcfc03a5c0','76459733c3e47e8dbdfc84535666e6d8f91d3f2304cebc47f1894714265eb9c1','a2a','succeeded',0,1.79824989911654710772e+09,1.79824989990687179562e+09,NULL,0,NULL,NULL,NULL,NULL,'gAAAAABrLx2r0739kE-tqPbKv-zK-ZCCygjNa4WXSFPQf68pbfgcBytgb145IUZ-yjCYhfRDHAEdV3ofgUQjbhpQtHhsOPhtIh_lqbzW-Sv4fL_KGDdxUcUoO-rL9OZ0jGBpvsDjLwmF3u3_-5CRghKCd9nqeKKMDOffjXR8OMDpObUvP5VTFx8zajhYp61PynkFg3uIqxiJEUdj2Sj2-nR23xWDSG57IxfxcWa870O8HrYxyfGKGv3hHcnpUYCpm7BX1tILsW7raDSNoujs6iG7hNfrCFAPkr9ensl9xUi83UYjCOUICTR68nH9mWjR-gznxEqshtTlYnYQMlnMVw0wQwl1iGJlGpglvkcAR93uX91H47bpbwgDTskrbU7Cey1AkmAZQ9Fe5yAegCMmB9Xxm_P0_CyeyWqSqLgLnjrFdWLwRfjafgrCmt_TGdCB9O9yHRmubQIA');
INSERT INTO "executions" VALUES('06637fae81105c47aae69116ad199c41',NULL,NULL,'a2a','succeeded',0,1.79824989995430827138e+09,1.79824990010250520709e+09,'pending',1,1.79824990104708361629e+09,'gAAAAABrLx2sJbFsm1-yDP-Mjx_IYuZEpQe5umNPSOBjjVSdKj-GHQvnpdwNFI3ZmSdu9Bkt6ElVWh3mOdD8JqD6zZb3l3htkUcKfC4fwA6b_66hb-VFx77wnx62DqfvpvbL97GHnNZG','gAAAAABrLx2rL2w7mvYuCERQrq6f8trlxkEkW8zgIRmNnRE8s3FfL7W4rlKySZyQt2sG6ZND5oH_4B4pkaML1-iXGFsBvZoEqr2po9-rFjaQeOboQeKV_IH3pYjhrQk8wWhyVues_qlkhprXW7uccL7VTkabKTMOAKwfRknjWvcT8AdQSlQ-HC9AIcfVGotveHnGVCqJDMed',NULL,'gAAAAABrLx2stvhitVQ5l0YanXMk8mALIDmzC81bJbdaNStDDIlUVyuAb0oC6smLBRSKY_ix9zGM6RyjCJVPn2TEmVhQbtESwsqgwZ3WcRo447snDlh6NI9IrBiiAhbWOQKv73_7zMVvtJ3Wnio9f0zNVw-8rULCku3So5x3e_8sHupZibtu2WCMTknK4Z1s0HpG2maSFwXA-30ZarjT6_s155oHuDPDLtaBhRYpjwA_ovD6lCYTKiaJ-YsK_2XTuNgmx6MiCn0Yl9TLploJBBnulf0GGKGSqTPjcoP81ED3sIAdlnGo1zVn5R-lPeuRqkbSIU3PbG2rMdzakNeBUowQSRVigJ2XZ1Rx4T2FdoFOlVrUFtDWVXpJo-nkFX8sVDqOB4uLI5P9CbQUsqACPD2golikMCMf36H8I_PEhmK-np1IEbk1uTWywle1Ree0IaadME-Im8ydp3MlDh22XEVbOAo4tgulTT3vWb3wFxCZ8HPHneUruP8=');
INSERT INTO "executions" VALUES('06637fae86780422a9c54ac180e13ba5',NULL,NULL,'a2a','running',0,1.79824990030851030353e+09,NULL,'pending',0,NULL,NULL,'gAAAAABrLx2smXdvEQymcFYI7zL2OsxFbneQcDfcf8Q3fw-9g-feVH68u2AFF5GSNHTlk3g0L3kNsb0OY8o5Oa1qOKNESO1vKA3zTMWs-NflPcEyrndyVlGu9AaYMTMzOHR4czSN8nla8w_OVyNDKHpbURN_1wE4KpOSocqN7HvAYE-nhWLFirW0tni1fVHjeAAWIb5b2U77','gAAAAABrLx2scK31rGc9OtRy2Hgb8nWlzsbcB5zq3rIm1sAscZ8jRMbKQtVQUeqLXXvQOpvOrTXNaYIJKYV9tYc6R0s2jn7eJjsPJqjQiJd_KP_g5F41k5SrZ5lgDSrcc_D4vsPmwNox-zGaF8sT_gaoPEHsq5RXgOfyZFWl7pL1_e4cp6pbOjFjPciVGHnTRbYzBQQjggjqxVclXaGTJBf3po3_htF9f_2c1DlITABJxu3lm8g6BKHQdQMwDhLss5FsieALFJgckFRvaRQoM2m9raw97k7DdgZp5OBBc6ScFvQJF_QQAqLJkgCfqgidEzFWi_dHw6qeSlc_8zSyKEnOfHwd9hRG9WR_KjpX4TIb_Bf1dRX-JSt3fenUBYZQSdWpyMDcXaPoVCijyMsUKqPEkVFiSVQmJ1sSQkBAVxADM-62cD5pytOw9Ic7n28y-awRjJiQsIoSJ7OC2z2eslPH_AD-sI9DVI62SKSrv3UXRX2i7zHQ67pwp1fYh77H1B38Gh4YbeDCb9nPsbBZRN8pSBPn91HxWTtxRcB6X9CNuZRcR0uSMqh-XXQxQ1rFj5G19htlNjaWmVSyYh-eghwoqLOEIxBDzoKOnMO3U_b-7YbqtqOWIaEgqFyPpdfRZXbbaxDZ3gv1G9iFQQSYfsciPdCvAlTNXVuyQ1gFN2w6Z5vXH4NRmZg=',NULL);
INSERT INTO "executions" VALUES('06637fae888a48ad2383d3e4b1465bd9',NULL,NULL,'a2a','running',0,1798249900.44436,NULL,'pending',0,NULL,NULL,'gAAAAABrLx2sd3imGEBhdqoTtPs94doEnGS8gqW046XG60Ha5EFVm2vjwhei2CxS-uoWTVpOBaIuUeDcEsU1xliFFZz_1hjwj8bitW9F4VdlASp71Byrf5p7I1DZlZvFjhzE9_AtT-4m5HHQpjw-8diWuizp8XQ0F0L6Xw-9bveEtkQ3rufq4ySpVP4VYM4JQou_Tb72U_vF','gAAAAABrLx2srPO51sUBgPaO0fbPDnO4EwaYyh3ODFqTtHIk9ESo_FzcBZFJa7Yo00eIjlMT10ervr2dxF6eQuhsW4_AVJYg3v0FzuQZLZ5od3OdsHsGC2bWL7XfQ4ZCPF_GLoZzoB4GlES_aeZvPODRYxOAZKwUpXEjTwrOzFyCZIR-gV4jWGZ2k4uwoavehpcx4zTYhV20u6pw6nStMdmL2BhyN19UVhINAVA3OLvwmdPjoUXkqb38WvBKQa_sdXZqk3E57bYImIGS97uNFyjUViUXVmIJi3ew-ZpGC0GYA-cNG6XlpzEUPvNAiKHdSvS1HOShFRey1rQpyFlROFfoWhPU_eKvE0Q0LDH0NCdIh4s6XrgQDQuHnwyM1FTxoYKBi1ZHkRZyVwn7HK1c6UxRrRvse3Naew==',NULL);
INSERT INTO "executions" VALUES('06637fae8993f45ece26be021a7b9c59',NULL,NULL,'a2a','running',0,1.79824990051226925842e+09,NULL,'pending',0,NULL,NULL,'gAAAAABrLx2sJnVFN4mfwdQeTqN0YekhApM-H5hitZqmO_ptTTd9TwJq-VHalt0evIwUgPpPezIg-n__Am0SvLs_rZ_YAOcaE_gxgJCYBzDDmn93PyRP7vh265LcmERnoVNEr4OstpkNWEY9yG-I3Rip7nMLKwuK_5ZKOi-wLbTKEdZqP950z8P5iDxOM2oX162xFp3EDKe0','gAAAAABrLx2sb9wavYqgJSq9YlpY1_mUwcu7tKw1UEZQkQMvTTUakMWDeOvKDR9YC8fjhPozhgTsxO59yJdPqU84NM0T0L7iVU66Epc51WmKRgkJWN9WFIZHXVoIoNoZ6Qtz-H4uD4GjPrWjN7gFEdYh9nHlFQgB7hAp2hsfoMiHunUoMyQT6kyRln0MWZx83MZk5pVU6o5p7jpqxbW6IPvG2s4TZuW8wx-tVqEd2z91xRQdkDPGORXH8yES1Z_E784-Ew-c8BEjsAyEwG_FZ5e_yObIXtTfBFpqFizVV01KO835gWlDbtbfgRBjl5N90TPvmlMrTn_rtI3BWEQatAc4EtzlIOgX4IKJ8q8wCU5ed9DBcUoGr35ngIyWhjXsvWT4ew4MmWdb5MOBEEl6QLjwoo1doWZP1g==',NULL);
INSERT INTO "executions" VALUES('06637fae8ae6d46adcf4c39e3b4e3bc9',NULL,NULL,'a2a','queued',0,1.7982499005990929603e+09,NULL,'pending',0,NULL,NULL,'gAAAAABrLx2sffYUSk1_0_ojqaCLjE4u_p5xMSOO9-MNMAefzE-Lalp3Feuubphp9PBHvVKc7DitDCGTULmoTOJ_d42AtYzLIQQhSMZe-g_7vHGJgCTpXOgBE37ExMQogAHSyZFn1AGIPiatr_lOvFtnwxHvoFK9VulT0hJdy0ucZ_qvllL1lx0K0_U6QpIKv2SuN-OL1TI-','gAAAAABrLx2sgislhYU3NxBC5mxd81VDsORiI4SD3kazs8IhzHGYm7tSUoTHEplj6xXyn1fym29p0BPCN9lPbdQ6DbnYDOAlnCO9DYlR33JAyaSZmtHqFtVcFXScUByoi58G_9pkKZVLSMtyyp-fcw5wNn08LWrpyeQM3W969ewbIY8uXFUXSZiUrzeZc-2-iVypuyXBtjlqk3FtV7hpVVrOWd0g5CmRGNi3LlIjhl54vtw__SYyGagY_pDoVlT0SHhfjUiH2FAF3rCJ_qI55DZfmrbKv3t7F5bmXz1f2m5kYaY4pSaD6eECgsaW8dsgmJX_vLo3mz-kr8pHQ-LSyAHPWTRgzdxO8h319AFDraZW1X2KHLdd5emAOr8hWCMdtrrk_7P0O49h6KZYCUlWOZ-nu_AMCDD1r7BUGX3K9NmGZ0AvalCJmOx4gYHcnmMqXQg9Idi-nYHhH9L5lvcimMIApX8dZfhnqNVtAOYP8jGgHep0NmShMX59RcSLGbOYpTNMhNZDOuXXOTYB_BxlYp65XYO_2j8tz2W_J-21zy2JImeHPgVB55A=',NULL);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
INSERT INTO "operation_outputs" VALUES('06637fae7447d650016da4ffce2a419d',1,'run','"gAAAAABrLx2r0739kE-tqPbKv-zK-ZCCygjNa4WXSFPQf68pbfgcBytgb145IUZ-yjCYhfRDHAEdV3ofgUQjbhpQtHhsOPhtIh_lqbzW-Sv4fL_KGDdxUcUoO-rL9OZ0jGBpvsDjLwmF3u3_-5CRghKCd9nqeKKMDOffjXR8OMDpObUvP5VTFx8zajhYp61PynkFg3uIqxiJEUdj2Sj2-nR23xWDSG57IxfxcWa870O8HrYxyfGKGv3hHcnpUYCpm7BX1tILsW7raDSNoujs6iG7hNfrCFAPkr9ensl9xUi83UYjCOUICTR68nH9mWjR-gznxEqshtTlYnYQMlnMVw0wQwl1iGJlGpglvkcAR93uX91H47bpbwgDTskrbU7Cey1AkmAZQ9Fe5yAegCMmB9Xxm_P0_CyeyWqSqLgLnjrFdWLwRfjafgrCmt_TGdCB9O9yHRmubQIA"',NULL,NULL,1798249899769,1798249899882,'portable_json','a2a-connector',1798249899000);
INSERT INTO "operation_outputs" VALUES('06637fae81105c47aae69116ad199c41',1,'run','"gAAAAABrLx2stvhitVQ5l0YanXMk8mALIDmzC81bJbdaNStDDIlUVyuAb0oC6smLBRSKY_ix9zGM6RyjCJVPn2TEmVhQbtESwsqgwZ3WcRo447snDlh6NI9IrBiiAhbWOQKv73_7zMVvtJ3Wnio9f0zNVw-8rULCku3So5x3e_8sHupZibtu2WCMTknK4Z1s0HpG2maSFwXA-30ZarjT6_s155oHuDPDLtaBhRYpjwA_ovD6lCYTKiaJ-YsK_2XTuNgmx6MiCn0Yl9TLploJBBnulf0GGKGSqTPjcoP81ED3sIAdlnGo1zVn5R-lPeuRqkbSIU3PbG2rMdzakNeBUowQSRVigJ2XZ1Rx4T2FdoFOlVrUFtDWVXpJo-nkFX8sVDqOB4uLI5P9CbQUsqACPD2golikMCMf36H8I_PEhmK-np1IEbk1uTWywle1Ree0IaadME-Im8ydp3MlDh22XEVbOAo4tgulTT3vWb3wFxCZ8HPHneUruP8="',NULL,NULL,1798249900045,1798249900086,'portable_json','a2a-connector',1798249900000);
CREATE TABLE pushes (
	execution_id TEXT NOT NULL, 
	item INTEGER NOT NULL, 
	PRIMARY KEY (execution_id, item), 
	FOREIGN KEY(execution_id) REFERENCES executions (id) ON DELETE CASCADE
);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('F96E37E5C7EDB9D24AE45E53A7BE7764','execution',NULL,3,NULL,NULL,1,0,1.0,1798249898000,1798249898657,'a2a-connector',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('4DD287766FCF8B5E95F12AC7A4E1ADB0','callback',NULL,500,NULL,NULL,1,0,1.0,1798249898000,1798249898735,'a2a-connector',NULL,NULL,NULL,NULL);
CREATE TABLE store (
	format INTEGER NOT NULL, 
	key_check TEXT NOT NULL, 
	PRIMARY KEY (format)
);
INSERT INTO "store" VALUES(1,'912be6291eef7a4b69b0160bbf0115e47d20474b7797b912652f78b14a97027d');
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workers (
	id TEXT NOT NULL, 
	seen_at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
INSERT INTO "workflow_events" VALUES('06637fae7447d650016da4ffce2a419d','claim/0','"gAAAAABrLx2rmiiBt2J0yg7JLWsgeytW-95CufByH3kJ0427rkeHE_xa-qwGnZJm_yNbf7Yw_9NOOPp1sz7pLnYg17lsH6uAqDPzJZEvEcMma-Ge8en6S_Tm44tFY-QS73LJ8KQ09gfyrI98ttTl4qAuCDIUsS91xp7umx08OGZwgtr-LZZekUERsUXKvx2S1MktbjUVYfpAyLf7spVhhJ4g5HAhJ7R0_OfOx2uXXFN41TDCqwwacw6QFIXrWDdGKBmvPktB-HqD7FotWUMKxEQ-Iq6qYFOL10vpO4H4TQhqwb3u7wVaN1IWjVTMT3I-mLvSHj6oM85B0i7l793m46FkrjomRu0Mx2Z_9CgV_X4tKQ73hv6FtWCMgthHpUWKcSgmkx5Um1j4sL5oOSqIVZ66OiWI583aRvKGVT6HXSoLZOn0N8sWSEowsTjRdAhByvfCZOj6mIlJ"','portable_json');
INSERT INTO "workflow_events" VALUES('06637fae81105c47aae69116ad199c41','claim/0','"gAAAAABrLx2sAhjwlvi6syf-Vni-VJGGYZZeRH3g4U6z6bJsQOSmrpSuiqsJq6RE17IOgRaAXcbGxgQbqiAFb6VC5GjxwWGMAlRqq6r48cESVN2OZLgj6fE4K-35B1maKxGgqDX8F0FtxQ-3UaDbr6vv8yrzFmY3dovnYLyHDUo52NY6hgZYpaeH3AVVamA-PfraUTSG6T01S71TNh1cEQ-e8znESr5kR0NdfusrgADD5o1qE8QfbAptw91T16gr_TehWSVeRdx5r3X7MadLRmhrb0T20G4Rp-q1k8miy6KN6j0MuZmRwyF7UkfHQwYsXOpfnadWV7UfAzWsYN01j_oPZRU_MioByOzpvMfibBl6J-jH3lW8GGbmuTTZIqDtOHB22pGcb-6dLzUdmZCkeFkvcxAHepcivDd_biR2IRdXXyTTvQ_2CEi_LNb3S4DorxRuTfKLVozd"','portable_json');
INSERT INTO "workflow_events" VALUES('06637fae86780422a9c54ac180e13ba5','claim/0','"gAAAAABrLx2sxrvrgz-ybIAtlqFNe-Dqaa979NPaKe0ipq04CpcPc5br4m955uVvfxZ7NmCCWCx57Lro9uQaw8XfztprzGjuAzqFN6BT3EIT5faeVXSmOiXpMHEnct9zCRYeBlV_19V-2cm4AGhxx-F-t12ZIwiTiDldSxvjbKk5pxZqa_zSJbJ80t2obA09x21eqFIlbxPFa_3xIqP9GnRt6krQnFbXl-jW8f8-ghs0DqY9YmrTwLzB2N4USasDzTIS3Mgry6Y8e1CzBDYMqBnBkDi79R7_CbAE_ws2Y45CFwWMglz3B6MruUN0FtKUqMXtS4lPsRrpHN11HDQzvdjCR0Vgr9zugtbxkyYBJZL4g5hNIRK4tDsINsWxbFgIVUOzI09xhFi287Y0cuPdZsRRsByRgYhopFmhj-WOqdiVY3zQs4s_8CrDwKwKEYKH8dqXlOJBIQqu"','portable_json');
INSERT INTO "workflow_events" VALUES('06637fae86780422a9c54ac180e13ba5','outcome/0','"gAAAAABrLx2sX6jKrBVt3k-kRJXq5PUGrix3hgqYjtxD7ElYT1BFuht-FW9PgXE_-UMbQU8w7SOy2RQhErK7NhNS_pnRkJKkveiBBQcUsnMNpNJ8Cs-5yppYn9goOHDvGA2WYd2qVKPahj7GAQB8iqWigK4H9OEa5pD4THDRtADe00mEReaGJSVJLXmmKbj1IK9OAUF_nT64-masFScSQpzzSRaMFkpTO6LBibfJ65q5pOSTIhRo8AysHqq_UmdJ23jeOhMuST075Kkcen8Oi2V2iINC8O9pCnRs7i7OlAndBEX2FyqqbTIbaChHA84aTD2D-cSUun1PFuQmaqU_Qco0dQm8hMPO-UuftnaFHH72LxZgRpyBrEY="','portable_json');
INSERT INTO "workflow_events" VALUES('06637fae86780422a9c54ac180e13ba5','claim/1','"gAAAAABrLx2sPWX8nW_b66ZopA_JiWFb9mEGO5Nq2HyNMNbxPjWHkXHNpnzDCWUZinjtT4C41BnbMqU7bh9b-mVXeBoYuQ7QlmPGYVMqoQoouhh7JKUx90OgpvNGxJ_JlZ39a4lumuSSX0Zrwu-wmarKSqs6iev9oLBMbYIwoXs2WmgvNDoTMQJ2FvxCd4llKRy1BuIpRMWHR_RtWP5ztBcTzy0N_6Ac8WP27HOHVWrg0b7W8QxfPCvTluspK5Hn9JYEM-Cb-Y4Rv1TfNMroCHX25ND6oAwc_d6QMlYNOExKSWxQoKeh58ZeRu5qxAys-02bU025ceT76JG3hLOq4lnh6DFf4MIo5d57CvxmaitpVRMpaZ_ppNKNDmFy_JGBTPAUihGub7zs2Ai3ND-HJ8Cz5uC-DTjeu7uqpMSTelZgtLBe1cv0uxDhDsZawloY7tFDoctD1MG9"','portable_json');
INSERT INTO "workflow_events" VALUES('06637fae86780422a9c54ac180e13ba5','outcome/1','"gAAAAABrLx2sIYdcXlsgxwWMZqYf6Ib8XaLl1eyc0Zzbhwg_jW8WOQ91cd5WGcMlaeEYh3WGl-OP3NDwArDJaRB7ry-Ge9iXj4C_fDD9bmo6yDuQ4Qjtq3ZvSaIetaZ_qQpAYFMWYh8g92bpBz5bUyRwum3rtxBWwQApCDwo44vrpubIgDps1MswXQzj_dC2UXZjv56kc7gtsCUviBe8AIEbyBS6EMGJpR64ngnMBCvyj6pzP7-cGSLOQC2r_DlaZryTMWtWW_6P3OyRgHDGJySr9mDlXDjaj0re_uagf_HIP331CgX3gV5nVWfMbjUkUnGOoKKqx3rGFdtovFp8W-P7KfoC5JNifw6rld3W1e0hu-cw37fbXOfecoOBOKXB6c6-2QVbu6socC8mLvc6GFCyXjoHTEDlR0YcgAj6ZxHg3IhNYbQ83OlpajmEoGgXIqYva5TGi4zv3L6h1hK7gEaXt6CZOOiGkAGq_kJSG1H3zp0juHdvatpvhBny0GFwlNqe9BGH0etxuz4HoNEk_cX62UJLQSN_oBTDafFtdX3bGan4lT9ImtrWBX-EJUvzZePsQe2lXL1Xhpqjw6NgnAi27xLB9f4kS4ondZrsqJ5t8e7pZ5vsaqxpf28_YInJPXrtAA_eNRgmRDaRuyMRPj5JvHeqK2NsPJK4SXd0K-aHh34pzfelHMr6lK8ohpZmQNp1XGqpJS-jMPjZvxcMsEQI1ALwZCxQbQ=="','portable_json');
INSERT INTO "workflow_events" VALUES('06637fae86780422a9c54ac180e13ba5','claim/2','"gAAAAABrLx2sJ8sAMnbik5w08R1wJW-SmK_tXPllW4qBqYzqwRegvBqZSl_53Kks6iImTWkhrtWiq_57Gc-jguKkNV6daIu7SxPNPMxIOiM4IuLuhcdwzFhMi12RPfr3rh-xISWitdem679YqCZsrx8QOB_WM8x0aIEj7qxQSJL4H5ZHho2X73eX1ObN99IhztCEtL3KL-6mGxW3SGdwH0XJfBXlLzcR6KMZzgc93XHb76Ro9dYFiPV2HI0cUZ-wa0Y2z85-EfVJNBgJg1ypMPG67M-sRl_4mfi662oTE5ANVmpnPOq5Cs2Tw7tpnfu5k7LvbeC56YdaNX4YXdep838xy6lKmbzAZXoST4phOXhn2cahEzz3Ly24vB5nXcaWVYyYWs5POk4CmOMOlV4_689P0DQ334ZQ9jdBUkGDi_jhpQw0_sYAXQnuDk-P-gXARHT45kwuWUNvtm2eEOrAJIz3ppF7U-fuikvFg75BfcttSjjT_nuFu49HD9msqH7sANufWXyIanUIBOmcktu3f7usXUKXBJPEXg=="','portable_json');
INSERT INTO "workflow_events" VALUES('06637fae888a48ad2383d3e4b1465bd9','claim/0','"gAAAAABrLx2snBwqyjH9qXFaxqRVi4g4I6vO0LS7ZbxCtppcW6gidINjnQHz6OWOpyQ2WQVabENJnub1_sLBD0CrqJ3vmRLzWvrU-UScWuLjU4EbyGJIM9-XtL8VPpf3P6UtQzzxL1SYuk1Ba6bH88JBYF3NpxuyEqTB8yLIL9wqUAezFyUOiQmTEaISMdJNP47oGQiW8riKklWlZ5fbbLjMnEJSAVcmEY807lftIBt8nlaVn7GUsOGrNzMmsZcxtDmuKfWXDYstkcNOD-3hQUkIoSD-bVXl5-RDAYGaFB70A3Ah2vs_NXBBsjcYV11EGOgrkJgvekUoSCosJA8A7XJUo_rbHeSmGI28-GI-U7eE1SDCHFwXKEOIox4nFbr3DzzXZDIpUMU7zLF8Y5UVL16axaHUkDz6fEHqWY5ffXd9H8AsN6TKCVqZJUFA7InFqB6f-5KhDBXs2u2LOUnLe8EoRto_Gas2il8RTfpVrAcrX21fGdOVru1a-d9ETRwECbK56CFujHjA"','portable_json');
INSERT INTO "workflow_events" VALUES('06637fae8993f45ece26be021a7b9c59','claim/0','"gAAAAABrLx2sofA-rJnYbRatu0_TxJG8z3dYQ2VOHjkSw7ztY5Tg15y-W0j371LGTOpxX7yIUoDwYlBMlsgAHe1clhtbJ8CTKJk4xOWF6piEn_63UKf_gjUoHsjlC3JDWEkVuRANQTY3-Njp3i4-J8r7cMVlg4KL8bTA8nkIBFOvW5yY3b9wnOts-DHq2uHWLFYfHvWn-gLhn5Zpf-C9zhAagOgjcJW9BHFfSigy5outOJAYsRXOZJGCGZUg6hI_D_bcfJH4JGhhe5guQeufYc54-0soDsYX6on-Ir7CRbA09-tOoYthxYqaJFzYYV1xjWOq0c4YBHYSYSU3y3VJychS136AeNaTAqQpkjP4LaednJXmOZR7ODx0HlrnyxQSIAkKUPyV6n-vPgmohDbFEsAZaJtaXY0ludIimxPdpcaDNWOa6XoTNYD8jgf7OoRPV55yTqBjTfqA"','portable_json');
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
INSERT INTO "workflow_events_history" VALUES('06637fae7447d650016da4ffce2a419d',1,'claim/0','"gAAAAABrLx2rmiiBt2J0yg7JLWsgeytW-95CufByH3kJ0427rkeHE_xa-qwGnZJm_yNbf7Yw_9NOOPp1sz7pLnYg17lsH6uAqDPzJZEvEcMma-Ge8en6S_Tm44tFY-QS73LJ8KQ09gfyrI98ttTl4qAuCDIUsS91xp7umx08OGZwgtr-LZZekUERsUXKvx2S1MktbjUVYfpAyLf7spVhhJ4g5HAhJ7R0_OfOx2uXXFN41TDCqwwacw6QFIXrWDdGKBmvPktB-HqD7FotWUMKxEQ-Iq6qYFOL10vpO4H4TQhqwb3u7wVaN1IWjVTMT3I-mLvSHj6oM85B0i7l793m46FkrjomRu0Mx2Z_9CgV_X4tKQ73hv6FtWCMgthHpUWKcSgmkx5Um1j4sL5oOSqIVZ66OiWI583aRvKGVT6HXSoLZOn0N8sWSEowsTjRdAhByvfCZOj6mIlJ"','portable_json');
INSERT INTO "workflow_events_history" VALUES('06637fae81105c47aae69116ad199c41',1,'claim/0','"gAAAAABrLx2sAhjwlvi6syf-Vni-VJGGYZZeRH3g4U6z6bJsQOSmrpSuiqsJq6RE17IOgRaAXcbGxgQbqiAFb6VC5GjxwWGMAlRqq6r48cESVN2OZLgj6fE4K-35B1maKxGgqDX8F0FtxQ-3UaDbr6vv8yrzFmY3dovnYLyHDUo52NY6hgZYpaeH3AVVamA-PfraUTSG6T01S71TNh1cEQ-e8znESr5kR0NdfusrgADD5o1qE8QfbAptw91T16gr_TehWSVeRdx5r3X7MadLRmhrb0T20G4Rp-q1k8miy6KN6j0MuZmRwyF7UkfHQwYsXOpfnadWV7UfAzWsYN01j_oPZRU_MioByOzpvMfibBl6J-jH3lW8GGbmuTTZIqDtOHB22pGcb-6dLzUdmZCkeFkvcxAHepcivDd_biR2IRdXXyTTvQ_2CEi_LNb3S4DorxRuTfKLVozd"','portable_json');
INSERT INTO "workflow_events_history" VALUES('06637fae86780422a9c54ac180e13ba5',1,'claim/0','"gAAAAABrLx2sxrvrgz-ybIAtlqFNe-Dqaa979NPaKe0ipq04CpcPc5br4m955uVvfxZ7NmCCWCx57Lro9uQaw8XfztprzGjuAzqFN6BT3EIT5faeVXSmOiXpMHEnct9zCRYeBlV_19V-2cm4AGhxx-F-t12ZIwiTiDldSxvjbKk5pxZqa_zSJbJ80t2obA09x21eqFIlbxPFa_3xIqP9GnRt6krQnFbXl-jW8f8-ghs0DqY9YmrTwLzB2N4USasDzTIS3Mgry6Y8e1CzBDYMqBnBkDi79R7_CbAE_ws2Y45CFwWMglz3B6MruUN0FtKUqMXtS4lPsRrpHN11HDQzvdjCR0Vgr9zugtbxkyYBJZL4g5hNIRK4tDsINsWxbFgIVUOzI09xhFi287Y0cuPdZsRRsByRgYhopFmhj-WOqdiVY3zQs4s_8CrDwKwKEYKH8dqXlOJBIQqu"','portable_json');
INSERT INTO "workflow_events_history" VALUES('06637fae86780422a9c54ac180e13ba5',1,'outcome/0','"gAAAAABrLx2sX6jKrBVt3k-kRJXq5PUGrix3hgqYjtxD7ElYT1BFuht-FW9PgXE_-UMbQU8w7SOy2RQhErK7NhNS_pnRkJKkveiBBQcUsnMNpNJ8Cs-5yppYn9goOHDvGA2WYd2qVKPahj7GAQB8iqWigK4H9OEa5pD4THDRtADe00mEReaGJSVJLXmmKbj1IK9OAUF_nT64-masFScSQpzzSRaMFkpTO6LBibfJ65q5pOSTIhRo8AysHqq_UmdJ23jeOhMuST075Kkcen8Oi2V2iINC8O9pCnRs7i7OlAndBEX2FyqqbTIbaChHA84aTD2D-cSUun1PFuQmaqU_Qco0dQm8hMPO-UuftnaFHH72LxZgRpyBrEY="','portable_json');
INSERT INTO "workflow_events_history" VALUES('06637fae86780422a9c54ac180e13ba5',1,'claim/1','"gAAAAABrLx2sPWX8nW_b66ZopA_JiWFb9mEGO5Nq2HyNMNbxPjWHkXHNpnzDCWUZinjtT4C41BnbMqU7bh9b-mVXeBoYuQ7QlmPGYVMqoQoouhh7JKUx90OgpvNGxJ_JlZ39a4lumuSSX0Zrwu-wmarKSqs6iev9oLBMbYIwoXs2WmgvNDoTMQJ2FvxCd4llKRy1BuIpRMWHR_RtWP5ztBcTzy0N_6Ac8WP27HOHVWrg0b7W8QxfPCvTluspK5Hn9JYEM-Cb-Y4Rv1TfNMroCHX25ND6oAwc_d6QMlYNOExKSWxQoKeh58ZeRu5qxAys-02bU025ceT76JG3hLOq4lnh6DFf4MIo5d57CvxmaitpVRMpaZ_ppNKNDmFy_JGBTPAUihGub7zs2Ai3ND-HJ8Cz5uC-DTjeu7uqpMSTelZgtLBe1cv0uxDhDsZawloY7tFDoctD1MG9"','portable_json');
INSERT INTO "workflow_events_history" VALUES('06637fae86780422a9c54ac180e13ba5',1,'outcome/1','"gAAAAABrLx2sIYdcXlsgxwWMZqYf6Ib8XaLl1eyc0Zzbhwg_jW8WOQ91cd5WGcMlaeEYh3WGl-OP3NDwArDJaRB7ry-Ge9iXj4C_fDD9bmo6yDuQ4Qjtq3ZvSaIetaZ_qQpAYFMWYh8g92bpBz5bUyRwum3rtxBWwQApCDwo44vrpubIgDps1MswXQzj_dC2UXZjv56kc7gtsCUviBe8AIEbyBS6EMGJpR64ngnMBCvyj6pzP7-cGSLOQC2r_DlaZryTMWtWW_6P3OyRgHDGJySr9mDlXDjaj0re_uagf_HIP331CgX3gV5nVWfMbjUkUnGOoKKqx3rGFdtovFp8W-P7KfoC5JNifw6rld3W1e0hu-cw37fbXOfecoOBOKXB6c6-2QVbu6socC8mLvc6GFCyXjoHTEDlR0YcgAj6ZxHg3IhNYbQ83OlpajmEoGgXIqYva5TGi4zv3L6h1hK7gEaXt6CZOOiGkAGq_kJSG1H3zp0juHdvatpvhBny0GFwlNqe9BGH0etxuz4HoNEk_cX62UJLQSN_oBTDafFtdX3bGan4lT9ImtrWBX-EJUvzZePsQe2lXL1Xhpqjw6NgnAi27xLB9f4kS4ondZrsqJ5t8e7pZ5vsaqxpf28_YInJPXrtAA_eNRgmRDaRuyMRPj5JvHeqK2NsPJK4SXd0K-aHh34pzfelHMr6lK8ohpZmQNp1XGqpJS-jMPjZvxcMsEQI1ALwZCxQbQ=="','portable_json');
INSERT INTO "workflow_events_history" VALUES('06637fae86780422a9c54ac180e13ba5',1,'claim/2','"gAAAAABrLx2sJ8sAMnbik5w08R1wJW-SmK_tXPllW4qBqYzqwRegvBqZSl_53Kks6iImTWkhrtWiq_57Gc-jguKkNV6daIu7SxPNPMxIOiM4IuLuhcdwzFhMi12RPfr3rh-xISWitdem679YqCZsrx8QOB_WM8x0aIEj7qxQSJL4H5ZHho2X73eX1ObN99IhztCEtL3KL-6mGxW3SGdwH0XJfBXlLzcR6KMZzgc93XHb76Ro9dYFiPV2HI0cUZ-wa0Y2z85-EfVJNBgJg1ypMPG67M-sRl_4mfi662oTE5ANVmpnPOq5Cs2Tw7tpnfu5k7LvbeC56YdaNX4YXdep838xy6lKmbzAZXoST4phOXhn2cahEzz3Ly24vB5nXcaWVYyYWs5POk4CmOMOlV4_689P0DQ334ZQ9jdBUkGDi_jhpQw0_sYAXQnuDk-P-gXARHT45kwuWUNvtm2eEOrAJIz3ppF7U-fuikvFg75BfcttSjjT_nuFu49HD9msqH7sANufWXyIanUIBOmcktu3f7usXUKXBJPEXg=="','portable_json');
INSERT INTO "workflow_events_history" VALUES('06637fae888a48ad2383d3e4b1465bd9',1,'claim/0','"gAAAAABrLx2snBwqyjH9qXFaxqRVi4g4I6vO0LS7ZbxCtppcW6gidINjnQHz6OWOpyQ2WQVabENJnub1_sLBD0CrqJ3vmRLzWvrU-UScWuLjU4EbyGJIM9-XtL8VPpf3P6UtQzzxL1SYuk1Ba6bH88JBYF3NpxuyEqTB8yLIL9wqUAezFyUOiQmTEaISMdJNP47oGQiW8riKklWlZ5fbbLjMnEJSAVcmEY807lftIBt8nlaVn7GUsOGrNzMmsZcxtDmuKfWXDYstkcNOD-3hQUkIoSD-bVXl5-RDAYGaFB70A3Ah2vs_NXBBsjcYV11EGOgrkJgvekUoSCosJA8A7XJUo_rbHeSmGI28-GI-U7eE1SDCHFwXKEOIox4nFbr3DzzXZDIpUMU7zLF8Y5UVL16axaHUkDz6fEHqWY5ffXd9H8AsN6TKCVqZJUFA7InFqB6f-5KhDBXs2u2LOUnLe8EoRto_Gas2il8RTfpVrAcrX21fGdOVru1a-d9ETRwECbK56CFujHjA"','portable_json');
INSERT INTO "workflow_events_history" VALUES('06637fae8993f45ece26be021a7b9c59',1,'claim/0','"gAAAAABrLx2sofA-rJnYbRatu0_TxJG8z3dYQ2VOHjkSw7ztY5Tg15y-W0j371LGTOpxX7yIUoDwYlBMlsgAHe1clhtbJ8CTKJk4xOWF6piEn_63UKf_gjUoHsjlC3JDWEkVuRANQTY3-Njp3i4-J8r7cMVlg4KL8bTA8nkIBFOvW5yY3b9wnOts-DHq2uHWLFYfHvWn-gLhn5Zpf-C9zhAagOgjcJW9BHFfSigy5outOJAYsRXOZJGCGZUg6hI_D_bcfJH4JGhhe5guQeufYc54-0soDsYX6on-Ir7CRbA09-tOoYthxYqaJFzYYV1xjWOq0c4YBHYSYSU3y3VJychS136AeNaTAqQpkjP4LaednJXmOZR7ODx0HlrnyxQSIAkKUPyV6n-vPgmohDbFEsAZaJtaXY0ludIimxPdpcaDNWOa6XoTNYD8jgf7OoRPV55yTqBjTfqA"','portable_json');
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('06637fae7447d650016da4ffce2a419d','{"namedArgs":{},"positionalArgs":["06637fae7447d650016da4ffce2a419d"]}',1798249899000);
INSERT INTO "workflow_input" VALUES('06637fae81105c47aae69116ad199c41','{"namedArgs":{},"positionalArgs":["06637fae81105c47aae69116ad199c41"]}',1798249899000);
INSERT INTO "workflow_input" VALUES('06637fae81105c47aae69116ad199c41-1','{"namedArgs":{},"positionalArgs":["06637fae81105c47aae69116ad199c41",1]}',1798249900000);
INSERT INTO "workflow_input" VALUES('06637fae81105c47aae69116ad199c41-2','{"namedArgs":{},"positionalArgs":["06637fae81105c47aae69116ad199c41",2]}',1798249900000);
INSERT INTO "workflow_input" VALUES('06637fae86780422a9c54ac180e13ba5','{"namedArgs":{},"positionalArgs":["06637fae86780422a9c54ac180e13ba5"]}',1798249900000);
INSERT INTO "workflow_input" VALUES('06637fae888a48ad2383d3e4b1465bd9','{"namedArgs":{},"positionalArgs":["06637fae888a48ad2383d3e4b1465bd9"]}',1798249900000);
INSERT INTO "workflow_input" VALUES('06637fae8993f45ece26be021a7b9c59','{"namedArgs":{},"positionalArgs":["06637fae8993f45ece26be021a7b9c59"]}',1798249900000);
INSERT INTO "workflow_input" VALUES('06637fae8ae6d46adcf4c39e3b4e3bc9','{"namedArgs":{},"positionalArgs":["06637fae8ae6d46adcf4c39e3b4e3bc9"]}',1798249900000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('06637fae7447d650016da4ffce2a419d','null',NULL,1798249899000);
INSERT INTO "workflow_output" VALUES('06637fae81105c47aae69116ad199c41','null',NULL,1798249900000);
INSERT INTO "workflow_output" VALUES('06637fae81105c47aae69116ad199c41-1','null',NULL,1798249900000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('06637fae7447d650016da4ffce2a419d','SUCCESS','execution',NULL,NULL,NULL,NULL,NULL,NULL,'only',1798249899000,1798249899000,'1',NULL,NULL,NULL,1,'execution',NULL,NULL,NULL,1798249899000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798249899000,'null',NULL,NULL,0,'a2a-connector','af6c81c2-600d-4fd8-9032-bd2323e8be39',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('06637fae81105c47aae69116ad199c41','SUCCESS','execution',NULL,NULL,NULL,NULL,NULL,NULL,'only',1798249899000,1798249900000,'1',NULL,NULL,NULL,1,'execution',NULL,NULL,NULL,1798249900000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798249900000,'null',NULL,NULL,0,'a2a-connector','da37161b-223c-4232-a4da-20acf02cf544',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('06637fae81105c47aae69116ad199c41-1','SUCCESS','callback',NULL,NULL,NULL,NULL,NULL,NULL,'only',1798249900000,1798249900000,'1',NULL,NULL,NULL,1,'callback',NULL,NULL,NULL,1798249900000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798249900000,'null',NULL,NULL,0,'a2a-connector','83c8aa27-e1b1-4c45-8f37-08f5ec1860bc',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('06637fae81105c47aae69116ad199c41-2','DELAYED','callback',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798249900000,1798249900000,'1',NULL,NULL,NULL,0,'callback',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',1798249901050,0,0,NULL,'null',NULL,NULL,0,'a2a-connector','94464c73-2d55-46d4-b459-6b0155a033c7',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('06637fae86780422a9c54ac180e13ba5','PENDING','execution',NULL,NULL,NULL,NULL,NULL,NULL,'only',1798249900000,1798249900000,'1',NULL,NULL,NULL,1,'execution',NULL,NULL,NULL,1798249900000,NULL,0,NULL,NULL,'9c92fb9f-c46c-4fee-a22d-e5a4a97a45b9',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'a2a-connector','136a12ee-e5d9-4361-9c6e-9160762945d2',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('06637fae888a48ad2383d3e4b1465bd9','PENDING','execution',NULL,NULL,NULL,NULL,NULL,NULL,'only',1798249900000,1798249900000,'1',NULL,NULL,NULL,1,'execution',NULL,NULL,NULL,1798249900000,NULL,0,NULL,NULL,'3c3f35e7-077a-4952-8eca-69b9c1a7c607',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'a2a-connector','e02afe00-1fed-4efa-b548-e3d5a14c13ef',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('06637fae8993f45ece26be021a7b9c59','PENDING','execution',NULL,NULL,NULL,NULL,NULL,NULL,'only',1798249900000,1798249900000,'1',NULL,NULL,NULL,1,'execution',NULL,NULL,NULL,1798249900000,NULL,0,NULL,NULL,'09dfb8e5-3666-4bfd-892f-2018e2e1e554',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'a2a-connector','76800127-a2ed-4117-b777-d864dcbef4e1',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('06637fae8ae6d46adcf4c39e3b4e3bc9','ENQUEUED','execution',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798249900000,1798249900000,'1',NULL,NULL,NULL,0,'execution',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'a2a-connector','8418866c-295d-4c4e-bc35-f057394600bc',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX executions_by_status ON executions (status, id);
CREATE INDEX ix_executions_finished_at ON executions (finished_at);
CREATE INDEX executions_to_cancel ON executions (cancel_requested, status);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
