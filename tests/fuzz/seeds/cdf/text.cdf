[CDF]
Version=GC3.0

[Chip]
Name=Toy
Rows=2
Cols=4
NumberOfUnits=2
MaxUnit=2
NumQCUnits=0
ChipReference=

[Unit1]
Name=NONE
Direction=1
NumAtoms=2
NumCells=4
UnitNumber=1
UnitType=3
NumberBlocks=1

[Unit1_Block1]
Name=0_at
BlockNumber=1
NumAtoms=2
NumCells=4
StartPosition=0
StopPosition=1
CellHeader=X	Y	PROBE	FEAT	QUAL	EXPOS	POS	CBASE	PBASE	TBASE	ATOM	INDEX	CODONIND	CODON	REGIONTYPE	REGION
Cell1=2	0	N	control	0_at	0	13	A	T	A	0	2	-1	-1	99	
Cell2=0	1	N	control	0_at	0	13	A	A	A	0	4	-1	-1	99	
Cell3=3	0	N	control	0_at	1	13	A	T	A	1	3	-1	-1	99	
Cell4=2	1	N	control	0_at	1	13	A	A	A	1	6	-1	-1	99	

[Unit2]
Name=NONE
Direction=1
NumAtoms=2
NumCells=4
UnitNumber=2
UnitType=3
NumberBlocks=1

[Unit2_Block1]
Name=1_at
BlockNumber=1
NumAtoms=2
NumCells=4
StartPosition=0
StopPosition=1
CellHeader=X	Y	PROBE	FEAT	QUAL	EXPOS	POS	CBASE	PBASE	TBASE	ATOM	INDEX	CODONIND	CODON	REGIONTYPE	REGION
Cell1=1	1	N	control	1_at	0	13	A	T	A	0	5	-1	-1	99	
Cell2=0	0	N	control	1_at	0	13	A	A	A	0	0	-1	-1	99	
Cell3=1	0	N	control	1_at	1	13	A	T	A	1	1	-1	-1	99	
Cell4=3	1	N	control	1_at	1	13	A	A	A	1	7	-1	-1	99	
