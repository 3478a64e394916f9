module mcstudy

go 1.26.0
