-- Invented companies and figures, with one planted defect for each check.

INSERT INTO entities VALUES
    (1, 'Alder Quay Bakeries Ltd', 'Alder Quay'),
    (2, 'Fernhollow Cycles GmbH', 'Fernhollow'),
    (3, 'Tidewick Instruments Inc.', 'Tidewick');

INSERT INTO documents VALUES
    (1, 1, 'balance_sheet',
     '6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b', '2025-03-03'),
    (2, 1, 'tax_return',
     'd4735e3a265e16eee03f59718b9b5d03019c07d8b6c51f90da3a666eec13ab35', '2025-03-04'),
    (3, 2, 'balance_sheet',
     '4e07408562bedb8b60ce05c1decfe3ad16b72230967de01f640b7e4729b49fce', '2025-03-10'),
    (4, 2, 'lease',
     '4b227777d4dd1fc61c6f884f48641d02b4d121d3fd328cb08b5531fcacdabf8a', '2025-03-11'),
    (5, 3, 'balance_sheet',
     'ef2d127de37b942baad06145e54b0c619a1f22327b2ebbcfbec78f5564afe39d', '2025-03-17'),
    -- Planted: the file of document 2, received again.
    (6, 1, 'tax_return',
     'd4735e3a265e16eee03f59718b9b5d03019c07d8b6c51f90da3a666eec13ab35', '2025-03-21'),
    -- Planted: there is no entity 9.
    (7, 9, 'lease',
     '7902699be42c8a8e46fbbb4501726517e86b22c56a189f7625a6da49081b2451', '2025-03-24');

INSERT INTO data_room_requirements VALUES
    (1, 'balance_sheet'),
    (1, 'tax_return'),
    (2, 'balance_sheet'),
    (2, 'lease'),
    (3, 'balance_sheet'),
    -- Planted: it has not been received.
    (3, 'tax_return');

INSERT INTO extracted_fields VALUES
    (1, 1, 'total_assets', '842300.30', 2),
    (2, 1, 'total_liabilities', '510200.10', 2),
    (3, 1, 'total_equity', '332100.20', 2),
    (4, 2, 'tax_due', '18450.00', 1),
    (5, 3, 'total_assets', '1,275,000', 1),
    (6, 3, 'total_liabilities', '790,000', 1),
    -- Planted: two digits are swapped, and 485,000 would add up.
    (7, 3, 'total_equity', '458,000', 1),
    (8, 4, 'annual_rent', '36000', 3),
    (9, 5, 'total_assets', '96400', 4),
    (10, 5, 'total_liabilities', '101900', 4),
    (11, 5, 'total_equity', '(5500)', 4),
    -- Planted: there is no document 42.
    (12, 42, 'annual_rent', '12000', 1);

INSERT INTO brand_assets VALUES
    (1, 1, 'Alder Quay', 'logo', 'approved'),
    (2, 2, 'Fernhollow', 'logo', 'approved'),
    (3, 3, 'Tidewick', 'letterhead', 'draft'),
    -- Planted: entity 3 trades as Tidewick.
    (4, 3, 'Fernhollow', 'pitch_deck', 'approved');
